@param Boolean serves
<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>Oxbow</title>
  <link rel="icon" href="icon.svg">
  <link rel="stylesheet" href="console.css">
  <script type="module" src="console.js"></script>
</head>
<body data-serves="${String.valueOf(serves)}">
<header class="bar">
  <a class="brand" href="#/"><img src="icon.svg" alt="" width="26" height="26">Oxbow</a>
  @if(serves)
    <nav aria-label="Main"><a href="#/">Jobs</a><a href="#/new">New migration</a></nav>
  @endif
</header>
<main>
  <p id="trouble" class="note bad" role="alert" hidden></p>
  <section id="jobs" data-view hidden></section>
  <section id="job" data-view hidden>
    <div id="overview" class="stack"></div>
    <section class="card" aria-labelledby="collections-title">
      <div class="head">
        <h2 id="collections-title">Collections</h2>
        <input id="search" type="search" placeholder="Search collections" aria-label="Search collections">
      </div>
      <div id="collections"></div>
    </section>
  </section>
  @if(serves)
    @template.wizard()
  @endif
</main>
<dialog id="dialog" aria-labelledby="dialog-title">
  <form method="dialog" class="stack">
    <h2 id="dialog-title"></h2>
    <div id="dialog-body" class="stack"></div>
    <div class="actions end">
      <button id="dialog-yes" class="primary" value="yes"></button>
      <button id="dialog-no" value="no" formnovalidate></button>
    </div>
  </form>
</dialog>
<template id="finalize-form">
  <p>Oxbow holds the source's writes for a moment, applies and checks the last changes, and hands over the target. If it
    cannot hold them, it waits for you to stop the applications.</p>
  <label class="check"><input type="checkbox" name="reverse"> Keep a way back: the old deployment follows the new one</label>
</template>
<template id="rate-form">
  <label>The most to read from the source a second
    <input name="rate" placeholder="No limit" aria-describedby="rate-hint" autofocus>
  </label>
  <p id="rate-hint" class="hint">Documents, such as 5000, or bytes, such as 20MB/s. Leave it empty for no limit.</p>
</template>
<p id="toast" class="toast" role="status"></p>
</body>
</html>
