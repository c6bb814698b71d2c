@import dev.oxbow.console.*
@import dev.oxbow.job.*
@param Messages.CollectionPage page
@template.table(page.collections(), true)
<div class="head pager">
  <span class="hint">
    @if(page.matching() == 0)
      No collection matches.
    @else
      ${Words.count(page.offset() + 1)}–${Words.count(page.offset() + page.collections().size())} of ${Words.count(page.matching())}. Counts are the servers' estimates, a moment apart.
    @endif
  </span>
  <div class="actions" hidden="${page.matching() <= page.limit()}">
    <button data-act="page" data-offset="${Math.max(0, page.offset() - page.limit())}" disabled="${page.offset() == 0}">Previous</button>
    <button data-act="page" data-offset="${page.offset() + page.limit()}" disabled="${page.offset() + page.limit() >= page.matching()}">Next</button>
  </div>
</div>
