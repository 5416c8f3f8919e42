create or replace view kj.servers as
select s.name, s.transport, s.state, (select count(*) from kernel.server_tool t where t.server = s.name) as tools,
  s.error, s.changed_at, s.digest, s.restarts
from kernel.server s;

comment on view kj.servers is
  'The MCP servers in force, as a worker last saw them: starting, ready, failing or disabled.';
