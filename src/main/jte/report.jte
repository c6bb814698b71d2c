@import dev.oxbow.console.*
@import dev.oxbow.job.*
@param Snapshot snapshot
!{var view = new JobView(snapshot);}
!{var status = snapshot.status();}
<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
  <title>Migration report: ${status.name()}</title>
  <style>$unsafe{Pages.asset("console.css")}</style>
</head>
<body class="report">
<main class="stack">
  <div>
    <h1>Migration report: ${status.name()} <span class="pill ${Words.tone(status.phase())}">${status.cutover().done() ? "Finalized" : Words.phase(status.phase(), status.running())}</span></h1>
    <p class="hint">By Oxbow, as of ${Words.time(snapshot.takenAt())}</p>
  </div>
  <section class="card stack">
    <h2>What moved</h2>
    <dl class="facts">
      <div class="whole"><dt>Source</dt><dd class="code">${snapshot.job().source()}</dd></div>
      <div class="whole"><dt>Target</dt><dd class="code">${snapshot.job().target()}</dd></div>
      <div class="whole"><dt>Selection</dt><dd>${view.selection()}</dd></div>
      <div><dt>Collections</dt><dd>${Words.count(status.collections().size())}</dd></div>
      <div><dt>Documents copied</dt><dd>${Words.count(status.copied())}</dd></div>
      <div><dt>Changes applied</dt><dd>${Words.count(status.applied())}</dd></div>
      <div><dt>Consistent</dt><dd>${status.consistent() ? "Yes" : "No"}</dd></div>
      <div><dt>Holds the source as of</dt><dd>${Words.time(status.checkpointTime())}</dd></div>
      <div><dt>Writes held at the switch</dt><dd>${Words.seconds(status.cutover().heldSeconds())}</dd></div>
    </dl>
    @if(status.waitingOn() != null)
      <p class="hint">Waiting on @template.prose(status.waitingOn())</p>
    @endif
  </section>
  <section class="card stack">
    <h2>Verification</h2>
    @template.verdict(snapshot.verdict())
  </section>
  @template.warnings(status.warnings())
  @template.charts(snapshot.chronicle())
  <section class="card stack">
    <h2>Timings</h2>
    <div class="scroll">
      <table>
        <thead><tr><th>Phase</th><th>Began</th><th class="figure">Took</th></tr></thead>
        <tbody>
        @for(var timing : view.timings())
          <tr><td>${timing.phase()}</td><td>${timing.began()}</td><td class="figure">${timing.took()}</td></tr>
        @endfor
        </tbody>
      </table>
    </div>
  </section>
  <section class="card stack">
    <h2>Collections</h2>
    @template.table(status.collections(), false)
  </section>
</main>
</body>
</html>
