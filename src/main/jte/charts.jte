@import dev.oxbow.console.*
@import dev.oxbow.job.*
@param Chronicle chronicle
<div class="charts">
  @for(var chart : Chart.allOf(chronicle))
    <figure class="card">
      <figcaption><span class="hint">${chart.title()}</span><b>${chart.latest()}</b><span class="hint">peak ${chart.peak()}</span></figcaption>
      <svg viewBox="0 0 300 80" preserveAspectRatio="none" role="img" aria-label="${chart.title()} over time">
        <path class="grid" d="M0,4 H300 M0,42 H300 M0,80 H300"></path>
        <path class="area" d="${chart.area()}"></path>
        <path class="line" d="${chart.line()}"></path>
      </svg>
      <div class="head hint"><span>${chart.from().isEmpty() ? "Not measured yet" : chart.from()}</span><span>${chart.to()}</span></div>
    </figure>
  @endfor
</div>
