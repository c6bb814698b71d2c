@import dev.oxbow.console.*
@import dev.oxbow.job.*
@param Messages.JobList list
<div class="head">
  <h1 tabindex="-1">Jobs</h1>
  <a class="button primary" href="#/new">New migration</a>
</div>
<ul class="jobs">
  @for(var job : list.jobs())
    <li><a class="card" href="#/jobs/${job.name()}">
      <span><b>${job.name()}</b><span class="hint">${Words.hosts(job.source())} → ${Words.hosts(job.target())}</span></span>
      <span class="hint">
        @if(job.phase() == Phase.COPYING)
          ${Words.percent(job.copied(), job.total())}% copied
        @elseif(job.lagSeconds() != null)
          Lag ${Words.seconds(job.lagSeconds())}
        @endif
      </span>
      <span class="pill ${Words.tone(job.phase())}">${job.readyForCutover() ? "Ready to finalize" : Words.phase(job.phase(), job.running())}</span>
    </a></li>
  @endfor
</ul>
