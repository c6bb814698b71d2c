@import dev.oxbow.console.*
@import dev.oxbow.job.*
@param RangeListing listing
@if(listing.ranges().isEmpty())
  <p class="hint">It has no ranges: its copy has not begun, or it needed none.</p>
@else
  <div class="scroll tall" tabindex="0" role="region" aria-label="Ranges">
    <table>
      <thead><tr><th>From _id</th><th>Up to _id</th><th class="figure">Documents</th><th>State</th></tr></thead>
      <tbody>
      @for(var range : listing.ranges())
        <tr>
          <td class="code">${range.from() == null ? "the start" : range.from()}</td>
          <td class="code">${range.to() == null ? "the end" : range.to()}</td>
          <td class="figure">${Words.count(range.documents())}</td>
          <td><span class="pill ${range.done() ? "good" : "busy"}">${range.done() ? "Done" : range.documents() > 0 ? "Copying" : "Waiting"}</span></td>
        </tr>
      @endfor
      </tbody>
    </table>
  </div>
@endif
