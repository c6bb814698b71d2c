@import dev.oxbow.console.*
@import dev.oxbow.job.*
@param dev.oxbow.verify.Verdict verdict
@if(verdict == null)
  <p class="hint">None yet. A job that follows its source compares every document once its indexes are built.</p>
@else
  <p>
    <span class="pill ${verdict.equal() ? "good" : verdict.differenceCount() > 0 ? "bad" : "warn"}">${verdict.equal() ? "Equal" : verdict.differenceCount() > 0 ? Words.count(verdict.differenceCount(), "difference") : "Partly checked"}</span>
    <span class="hint">${Words.count(verdict.collections(), "collection")} compared ${verdict.byValue() ? "by value" : "byte for byte"}, last at ${Words.time(verdict.finishedAt())}</span>
  </p>
  @if(!verdict.differences().isEmpty())
    <div class="scroll tall" tabindex="0" role="region" aria-label="Differences">
      <table>
        <thead><tr><th>Collection</th><th>_id</th><th>Field</th><th>Difference</th></tr></thead>
        <tbody>
        @for(var difference : verdict.differences())
          <tr><td>${difference.namespace()}</td><td class="code">${difference.id()}</td><td class="code">${difference.field()}</td><td class="wraps">${difference.detail()}</td></tr>
        @endfor
        </tbody>
      </table>
    </div>
  @endif
  @for(String what : verdict.unchecked())
    <p class="note warn">Not checked: @template.prose(what)</p>
  @endfor
  @for(String note : verdict.notes())
    <p class="hint">@template.prose(note)</p>
  @endfor
@endif
