@import dev.oxbow.console.*
@import dev.oxbow.job.*
@param Inspection found
@template.facts(found)
@if(found.databases().isEmpty())
  <p class="note">This deployment has no databases yet. Whatever is created there will be moved.</p>
@else
  <ul class="tree">
    @for(var database : found.databases())
      <li>
        <input type="checkbox" data-database="${database.name()}" aria-label="Database ${database.name()}" checked>
        <details open="${found.databases().size() <= 3 && database.collections().size() <= 20}">
          <summary><b>${database.name()}</b>
            <span class="hint">${Words.count(database.collections().size(), "collection")} · ${Words.bytes(database.bytes())}</span>
          </summary>
          <ul>
            @for(var member : database.collections())
              <li><label class="check"><input type="checkbox" data-collection="${member.name()}" checked><span>${member.name()}</span>
                <span class="hint">${member.documents() == null ? member.type() : Words.count(member.documents(), "document") + " · " + Words.bytes(member.bytes())}</span>
              </label></li>
            @endfor
          </ul>
        </details>
      </li>
    @endfor
  </ul>
  <p class="hint">With everything ticked, users and roles move too, and Oxbow can hold the source's writes for the switch.</p>
@endif
