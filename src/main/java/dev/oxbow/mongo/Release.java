package dev.oxbow.mongo;

/** The server releases at which something that Oxbow relies on has changed. */
public enum Release {
  V3_6(6),
  V4_0(7),
  V4_2(8),
  V4_4(9),
  V5_0(13),
  V6_0(17),
  V7_0(21),
  V8_0(25),
  V8_3(28);

  final int wireVersion;

  Release(int wireVersion) {
    this.wireVersion = wireVersion;
  }

  @Override
  public String toString() {
    return name().substring(1).replace('_', '.');
  }
}
