@import dev.oxbow.console.*
@import dev.oxbow.job.*
@param Inspection found
<dl class="facts">
  <div><dt>Address</dt><dd>${Words.hosts(found.address())}</dd></div>
  <div><dt>Version</dt><dd>${found.version()}</dd></div>
  <div><dt>Engine</dt><dd>${found.engine() == null ? "Not shown" : found.engine()}</dd></div>
  <div><dt>Topology</dt><dd>${Words.sentence(found.topology())}</dd></div>
  <div><dt>Data</dt><dd>${Words.bytes(found.bytes())}</dd></div>
  <div><dt>Oplog window</dt><dd>${found.oplogWindowSeconds() == null ? "Not shown" : Words.seconds(found.oplogWindowSeconds())}</dd></div>
</dl>
