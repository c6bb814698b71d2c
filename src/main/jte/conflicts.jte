@import dev.oxbow.console.*
@import dev.oxbow.job.*
@param Messages.ConflictList list
<p class="hint">${Words.count(list.count(), "version")} lost to a later write on the other side. <code>oxbow conflicts</code> prints them all.</p>
<div class="scroll tall stack" tabindex="0" role="region" aria-label="Conflicts">
  @for(String line : list.newest())
    <pre>${line.length() > 2000 ? line.substring(0, 2000) + "…" : line}</pre>
  @endfor
</div>
