create or replace view kj.server_tools as
select t.name, t.server, t.own_name, t.effect, t.definition::json ->> 'description' as description,
  t.definition::json -> 'schema' as schema,
  exists (select from kernel.server s where s.name = t.server and s.transport = 'peer') as is_peer
from kernel.server_tool t;

comment on view kj.server_tools is 'The tools that servers offer. `effect` is what the server itself claims.';
