@import dev.oxbow.console.*
@import dev.oxbow.job.*
@param Messages.ConnectionList list
@for(var connection : list.connections())
  <option value="${"@" + connection.name()}">${connection.address()}</option>
@endfor
