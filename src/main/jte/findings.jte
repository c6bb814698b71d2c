@import dev.oxbow.check.Findings
@import dev.oxbow.console.Words
@param java.util.List<Findings.Finding> findings
<ul class="findings" hidden="${findings.isEmpty()}">
  @for(var finding : findings)
    !{var tone = finding.severity() == Findings.Severity.OK ? "good" : finding.severity() == Findings.Severity.WARNING ? "warn" : "bad";}
    <li><span class="pill ${tone}">${finding.severity() == Findings.Severity.OK ? "OK" : Words.sentence(finding.severity().toString())}</span>
      <span><b>${Words.sentence(finding.topic())}.</b> @template.prose(finding.message())</span></li>
  @endfor
</ul>
