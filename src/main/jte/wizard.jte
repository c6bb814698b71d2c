@import dev.oxbow.connections.Provisioned
<section id="wizard" class="narrow" data-view hidden>
  <h1 tabindex="-1">New migration</h1>
  <ol class="steps" id="wizard-steps">
    <li>Source</li>
    <li>What to move</li>
    <li>Target</li>
    <li>Review</li>
  </ol>
  <datalist id="connections"></datalist>

  <form class="card stack" data-step>
    <h2 tabindex="-1">Where is the data now?</h2>
    <label>Source connection string
      <input name="source" class="code" list="connections" required autocomplete="off" spellcheck="false"
             placeholder="mongodb://user:password@host:27017/?replicaSet=rs0">
    </label>
    <p class="hint">Or the @name of a stored connection. This step only reads.</p>
    <div class="actions end"><button class="primary">Connect</button></div>
  </form>

  <form class="card stack" data-step>
    <h2 tabindex="-1">What should move?</h2>
    <div id="tree" class="stack"></div>
    <div class="actions end">
      <button type="button" data-back>Back</button>
      <button class="primary">Continue</button>
    </div>
  </form>

  <form class="card stack" data-step>
    <h2 tabindex="-1">Where should it go?</h2>
    <fieldset class="choices">
      <legend class="unseen">Kind of target</legend>
      <label class="choice"><input type="radio" name="kind" value="existing" checked>
        <span><b>A deployment that I have</b>Any MongoDB from 4.2 on.</span></label>
      <label class="choice"><input type="radio" name="kind" value="local">
        <span><b>A new server on this machine</b>With a password. It outlives the job.</span></label>
    </fieldset>
    <fieldset data-kind="existing">
      <label>Target connection string
        <input name="target" class="code" list="connections" required autocomplete="off" spellcheck="false"
               placeholder="mongodb://user:password@host:27017/?replicaSet=rs0">
      </label>
    </fieldset>
    <fieldset data-kind="local" class="fields" disabled>
      <label>Directory <input name="directory" class="code" required placeholder="~/mongodb" spellcheck="false"></label>
      <label>MongoDB version
        <select name="version">
          @for(String version : Provisioned.VERSIONS)
            <option selected="${version.equals(Provisioned.USUAL_VERSION)}">${version}</option>
          @endfor
        </select>
      </label>
      <p class="hint">Its connection string, with the password, is then in the file <code>connection</code> there.</p>
    </fieldset>
    <label>Name of the job
      <input name="name" required pattern="[A-Za-z0-9][A-Za-z0-9._\-]*" maxlength="100" value="migration"
             title="Letters, digits, dots, dashes and underscores">
    </label>
    <details>
      <summary>More options</summary>
      <div class="fields">
        <label>Limit on reading the source <input name="rate" placeholder="None, or such as 20MB/s"></label>
        <label>Stop it if it is forgotten
          <select name="expire">
            <option value="">Never</option>
            <option value="24h">After 24 hours</option>
            <option value="3d">After 3 days</option>
            <option value="7d">After 7 days</option>
          </select>
        </label>
        <label class="whole">Webhook for ready, stalled and failed
          <input name="webhook" class="code" autocomplete="off" placeholder="https://"></label>
      </div>
    </details>
    <div class="actions end">
      <button type="button" data-back>Back</button>
      <button class="primary">Run the checks</button>
    </div>
  </form>

  <form class="card stack" data-step>
    <h2 tabindex="-1">Review and start</h2>
    <h3>The target</h3>
    <div id="target-facts"></div>
    <div id="review" class="stack"></div>
    <div class="actions end">
      <button type="button" data-back>Back</button>
      <button type="button" id="recheck">Check again</button>
      <button id="start" class="primary">Start migration</button>
    </div>
  </form>
</section>
