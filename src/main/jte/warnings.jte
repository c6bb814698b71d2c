@param java.util.List<String> warnings
<section class="card stack" aria-labelledby="warnings-title" hidden="${warnings.isEmpty()}">
  <h2 id="warnings-title">Warnings</h2>
  <ul class="findings">
    @for(String warning : warnings)
      <li><span class="pill warn">Warning</span><span>@template.prose(warning)</span></li>
    @endfor
  </ul>
</section>
