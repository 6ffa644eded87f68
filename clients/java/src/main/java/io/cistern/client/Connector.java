package io.cistern.client;

import io.cistern.v1.MultiplexResponse;
import io.grpc.Metadata;
import io.grpc.Status;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Keeps a link to one replica, and moves to another when it must. It is the loop's. */
final class Connector {
  private static final long TICK_MILLIS = 500;
  private static final long OUTAGE_MEMORY_NANOS = 2_000_000_000;

  interface Events {
    void onResults(Link link, MultiplexResponse response);

    void onLost(Link link, Status status, Metadata trailers);

    void onRefused(CisternException error);

    void stir();
  }

  Link current;

  /** Why no replica could be reached at the last try. Any thread may read it. */
  volatile CisternException failure;

  private final Settings settings;
  private final Threads threads;
  private final Events events;
  private final Set<Link> links = new HashSet<>();
  private volatile long failedAt;
  private Replica last;
  private int misses;
  private long retryAt = System.nanoTime();
  private boolean connecting;
  private boolean ticking;
  private boolean closed;

  Connector(Settings settings, Threads threads, Events events) {
    this.settings = settings;
    this.threads = threads;
    this.events = events;
  }

  /** Looks for a new link. The current one is used until that is found. */
  void connect() {
    if (connecting || closed) {
      return;
    }
    connecting = true;
    if (!ticking) {
      ticking = true;
      threads.loop.scheduleWithFixedDelay(
          this::tick, TICK_MILLIS, TICK_MILLIS, TimeUnit.MILLISECONDS);
    }
    Replica avoided = last;
    Runnable search =
        () ->
            threads.offload(
                () -> Replica.find(settings.addresses(), avoided),
                found -> open(found.iterator()),
                this::giveUp);
    threads.loop.schedule(search, retryAt - System.nanoTime(), TimeUnit.NANOSECONDS);
  }

  /** The failure, unless it is too old to say anything about the present. On any thread. */
  CisternException recentFailure() {
    CisternException known = failure;
    return known != null && System.nanoTime() - failedAt < OUTAGE_MEMORY_NANOS ? known : null;
  }

  void retire(Link link) {
    if (link == current) {
      current = null;
    }
    link.endIfIdle();
  }

  void tidy(Link link) {
    if (link != current) {
      link.endIfIdle();
    }
  }

  void close() {
    closed = true;
    current = null;
    List.copyOf(links).forEach(Link::close);
  }

  private void tick() {
    for (Link link : List.copyOf(links)) {
      link.tick();
      if (link.isSilent() || (link.ended && link.users + link.streams == 0)) {
        links.remove(link);
        retire(link);
        link.close();
      }
    }
    if (settings.tokenFile() != null) {
      // A file that is being replaced keeps its last token.
      threads.offload(settings::readToken, this::moveIfChanged, error -> {});
    }
  }

  private void moveIfChanged(String token) {
    if (current != null && !token.equals(current.token)) {
      connect();
    }
  }

  /** A link is used only once its replica has answered, so no call is sent into the unknown. */
  private void open(Iterator<Replica> replicas) {
    Replica replica = replicas.next();
    Consumer<CisternException> next =
        error -> {
          if (replicas.hasNext() && !closed) {
            open(replicas);
          } else {
            giveUp(error);
          }
        };
    threads.offload(
        () ->
            new Link(
                replica,
                settings.readToken(),
                replica.openChannel(settings.tls(), threads.loop),
                settings.cache()),
        link -> {
          links.add(link);
          link.greet(new Reader(link, next));
          if (closed) {
            link.close();
          }
        },
        next);
  }

  private void adopt(Link link) {
    if (current != null) {
      retire(current);
    }
    current = closed ? null : link;
    last = link.replica;
    failure = null;
    connecting = false;
    misses = 0;
  }

  private void giveUp(CisternException error) {
    connecting = false;
    if (current != null && !current.toldToLeave) {
      return; // Cistern may not know the new token yet. A later tick tries again.
    }
    failedAt = System.nanoTime();
    failure = error;
    retryAt = System.nanoTime() + Errors.pauseNanos(++misses + 1, error);
    if (current != null) { // To hold on would keep a stopping replica from its exit.
      retire(current);
    }
    if (!Errors.mayPass(error)) {
      events.onRefused(error);
    }
    events.stir();
  }

  private final class Reader implements Link.Listener {
    private final Link link;

    /** Null once the link has been adopted. */
    private Consumer<CisternException> onNoGreeting;

    Reader(Link link, Consumer<CisternException> onNoGreeting) {
      this.link = link;
      this.onNoGreeting = onNoGreeting;
    }

    @Override
    public void onResponse(byte[] message) {
      MultiplexResponse response = Wire.parse(MultiplexResponse.parser(), message);
      threads.post(() -> take(response));
    }

    private void take(MultiplexResponse response) {
      // A link that was rejected may have posted more responses.
      if (onNoGreeting != null && (link.closed || !response.hasLimits())) {
        link.close();
        return;
      }
      link.note(response);
      if (onNoGreeting != null) {
        onNoGreeting = null;
        adopt(link);
      }
      events.onResults(link, response);
      if (response.getReopen() && link == current) {
        link.toldToLeave = true;
        connect();
      }
      tidy(link);
    }

    @Override
    public void onEnd(Status status, Metadata trailers) {
      threads.post(
          () -> {
            link.ended = true;
            retire(link);
            events.onLost(link, status, trailers);
            if (onNoGreeting != null) {
              onNoGreeting.accept(link.errorOf(status, trailers, false));
            }
          });
    }
  }
}
