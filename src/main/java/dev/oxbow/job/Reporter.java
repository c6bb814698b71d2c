package dev.oxbow.job;

/** Where a running job tells the operator what happens. Calls come from one thread. */
public interface Reporter {
  /** Something to say once. */
  void notice(String text);

  /** Comes a few times a second. */
  void show(Status status);
}
