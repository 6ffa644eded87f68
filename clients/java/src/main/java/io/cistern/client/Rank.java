package io.cistern.client;

/** A member's place in a sorted set, from 0. */
public record Rank(long rank, double score) {}
