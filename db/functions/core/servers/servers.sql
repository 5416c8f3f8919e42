create or replace view kj.servers as
select s.name, s.transport, s.state, (select count(*) from kernel.server_tool t where t.server = s.name) as tools,
  s.error, s.changed_at, s.digest, s.restarts, s.is_legacy, jsonb_array_length(s.prompts) as prompts
from kernel.server s;

comment on view kj.servers is
  'The MCP servers in force, as a worker last saw them: starting, ready, failing or disabled. One that '
  '`is_legacy` is started with the handshake of the protocol''s older versions.';
