package io.cistern.client;

import io.cistern.v1.SortedSetRangeRequest;

/** Which members of a sorted set to give. The bounds are inclusive. */
public final class Range {
  final SortedSetRangeRequest.Builder request = SortedSetRangeRequest.newBuilder();

  public Range minScore(double minScore) {
    request.setMinScore(minScore);
    return this;
  }

  public Range maxScore(double maxScore) {
    request.setMaxScore(maxScore);
    return this;
  }

  /** Starts from the highest score. */
  public Range reverse() {
    request.setReverse(true);
    return this;
  }

  public Range offset(long offset) {
    request.setOffset(offset);
    return this;
  }

  /** 0 means all. */
  public Range limit(long limit) {
    request.setLimit(limit);
    return this;
  }
}
