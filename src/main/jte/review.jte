@import dev.oxbow.console.*
@import dev.oxbow.job.*
@import dev.oxbow.check.Findings
@param Plan.Review review
<p class="note ${review.ready() ? "good" : "bad"}" data-ready="${String.valueOf(review.ready())}">
  ${review.ready() ? "The checks have passed. Nothing has been copied yet." : "The job cannot start until these are put right."}
</p>
!{var open = review.findings().stream().filter(finding -> finding.severity() != Findings.Severity.OK).toList();}
@template.findings(open)
!{var passed = review.findings().stream().filter(finding -> finding.severity() == Findings.Severity.OK).toList();}
<details hidden="${passed.isEmpty()}">
  <summary>${Words.count(passed.size(), "check")} passed</summary>
  @template.findings(passed)
</details>
<details open>
  <summary>The same on the command line</summary>
  @template.snippet(review.commandLine(), "command line")
</details>
<details>
  <summary>The same as a config file</summary>
  @template.snippet(review.configFile(), "config file")
</details>
