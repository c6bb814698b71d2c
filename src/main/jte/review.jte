@import dev.oxbow.console.*
@import dev.oxbow.job.*
@import dev.oxbow.check.Findings
@param Plan.Review review
<p class="note ${review.ready() ? "good" : "bad"}" data-ready="${String.valueOf(review.ready())}">
  ${review.ready() ? "The checks have passed. Nothing has been copied yet." : "The job cannot start until these are put right."}
</p>
<ul class="findings">
  @for(var finding : review.findings())
    !{var tone = finding.severity() == Findings.Severity.OK ? "good" : finding.severity() == Findings.Severity.WARNING ? "warn" : "bad";}
    <li><span class="pill ${tone}">${finding.severity() == Findings.Severity.OK ? "OK" : Words.sentence(finding.severity().toString())}</span>
      <span><b>${Words.sentence(finding.topic())}.</b> @template.prose(finding.message())</span></li>
  @endfor
</ul>
<details open>
  <summary>The same on the command line</summary>
  @template.snippet(review.commandLine(), "command line")
</details>
<details>
  <summary>The same as a config file</summary>
  @template.snippet(review.configFile(), "config file")
</details>
