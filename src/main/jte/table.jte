@import dev.oxbow.console.*
@import dev.oxbow.job.*
@param java.util.List<Status.Collection> collections
@param boolean opens
<div class="scroll" tabindex="0" role="region" aria-label="Table of collections">
  <table>
    <thead>
    <tr><th>Collection</th><th>Phase</th><th class="figure">Source</th><th class="figure">Target</th><th class="figure">Size</th>
      <th class="figure">Inserts</th><th class="figure">Updates</th><th class="figure">Deletes</th><th>Indexes</th></tr>
    </thead>
    <tbody>
    @for(var one : collections)
      !{var counts = one.counts();}
      <tr>
        <th scope="row">@if(opens)<button class="link" data-act="ranges" data-namespace="${one.namespace()}">${one.namespace()}</button>@else${one.namespace()}@endif</th>
        <td><span class="pill ${Words.tone(one.phase())}">${one.phase() == Phase.FOLLOWING ? "Copied" : Words.phase(one.phase(), true)}@if(one.phase() == Phase.COPYING) ${Words.percent(one.copied(), one.total())}%@endif</span></td>
        <td class="figure">${Words.count(counts == null ? null : counts.source())}</td>
        <td class="figure">${Words.count(counts == null ? null : counts.target())}</td>
        <td class="figure">${Words.bytes(counts == null ? null : counts.sourceBytes())}</td>
        <td class="figure">${Words.count(one.changes().inserts())}</td>
        <td class="figure">${Words.count(one.changes().updates())}</td>
        <td class="figure">${Words.count(one.changes().deletes())}</td>
        <td>${Words.indexes(one)}</td>
      </tr>
    @endfor
    </tbody>
  </table>
</div>
