@param String text
@param String what
<div class="snippet"><pre>${text}</pre><button type="button" data-copy aria-label="Copy the ${what}">Copy</button></div>
