package io.cistern.client;

/** A member of a sorted set. */
public record ScoredMember<K>(K member, double score) {}
