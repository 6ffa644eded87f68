package io.cistern.client;

import com.google.protobuf.ByteString;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;

/**
 * Keeps the calls on one key in the order made, whichever way they travel.
 *
 * <p>Cistern keeps the order within a route: one Multiplex stream, or one call of its own. So a
 * call may join those in flight on its own route, and must otherwise wait for them, unless all only
 * read.
 */
final class KeyOrder {
  /** May be able to start. One may repeat. */
  final ArrayDeque<Call<?>> candidates = new ArrayDeque<>();

  private final Map<ByteString, Line> lines = new HashMap<>();

  /** The unfinished calls on one key. */
  private static final class Line {
    final LinkedList<Call<?>> waiting = new LinkedList<>();
    int inFlight;
    int writesInFlight;

    /** The one that all those in flight took, if there is one. */
    Object route;

    /** The number of the latest call that may have run. */
    long lastRun;

    long lastWrite;
  }

  void add(Call<?> call) {
    for (ByteString key : call.keys) {
      lines.computeIfAbsent(key, absent -> new Line()).waiting.add(call);
    }
    candidates.add(call);
  }

  boolean mayStart(Call<?> call, Object route) {
    for (ByteString key : call.keys) {
      Line line = lines.get(key);
      int conflicts = call.writes ? line.inFlight : line.writesInFlight;
      if (line.waiting.peek() != call
          || (conflicts > 0 && (line.route != route || call.tries > 0))) {
        return false;
      }
    }
    return true;
  }

  /** Whether to send it again would put it after a later call. */
  boolean isOvertaken(Call<?> call) {
    return call.keys.stream()
        .map(lines::get)
        .anyMatch(line -> (call.writes ? line.lastRun : line.lastWrite) > call.number);
  }

  void start(Call<?> call, Object route) {
    for (ByteString key : call.keys) {
      Line line = lines.get(key);
      line.route = line.inFlight == 0 || line.route == route ? route : null;
      line.inFlight++;
      line.writesInFlight += call.writes ? 1 : 0;
      line.waiting.remove();
      review(key, line);
    }
  }

  /** For a call in flight that is to be tried again. */
  void putBack(Call<?> call) {
    for (ByteString key : call.keys) {
      List<Call<?>> waiting = lines.get(key).waiting;
      waiting.add(
          (int) waiting.stream().takeWhile(other -> other.number < call.number).count(), call);
    }
    land(call, false);
  }

  void land(Call<?> call, boolean mayHaveRun) {
    for (ByteString key : call.keys) {
      Line line = lines.get(key);
      line.inFlight--;
      line.writesInFlight -= call.writes ? 1 : 0;
      if (mayHaveRun) {
        line.lastRun = Math.max(line.lastRun, call.number);
        line.lastWrite = Math.max(line.lastWrite, call.writes ? call.number : 0);
      }
      review(key, line);
    }
  }

  /** For a call that is waiting. */
  void remove(Call<?> call) {
    for (ByteString key : call.keys) {
      Line line = lines.get(key);
      line.waiting.remove(call);
      review(key, line);
    }
  }

  private void review(ByteString key, Line line) {
    if (!line.waiting.isEmpty()) {
      candidates.add(line.waiting.peek());
    } else if (line.inFlight == 0) {
      lines.remove(key);
    }
  }
}
