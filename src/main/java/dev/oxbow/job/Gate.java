package dev.oxbow.job;

/** Lets a cutover stop a job's writes between two commits, and then end the job or let it go on. */
final class Gate {
  private enum State {
    OPEN,
    CLOSING,
    CLOSED,
    ENDED
  }

  private State state = State.OPEN;

  /** Returns when no run is left. */
  synchronized void close() throws InterruptedException {
    state = State.CLOSING;
    while (state == State.CLOSING) {
      wait();
    }
  }

  synchronized void open() {
    state = State.OPEN;
  }

  synchronized void end() {
    state = State.ENDED;
  }

  synchronized boolean isOpen() {
    return state == State.OPEN;
  }

  synchronized boolean isEnded() {
    return state == State.ENDED;
  }

  /** For the supervisor, between runs. Says whether the next one has to wait. */
  synchronized boolean holds() {
    if (state == State.CLOSING) {
      state = State.CLOSED;
      notifyAll();
    }
    return state == State.CLOSED;
  }
}
