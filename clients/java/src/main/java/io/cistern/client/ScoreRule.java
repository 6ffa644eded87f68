package io.cistern.client;

/** When a member that is present gets its new score. */
public enum ScoreRule {
  ALWAYS,
  IF_GREATER,
  IF_LESS
}
