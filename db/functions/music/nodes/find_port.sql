create or replace function kernel.find_port(direction text, wanted text, node text, only_ready boolean default false)
returns kernel.port
language plpgsql stable
as $$
declare
  noun text := case direction when 'in' then 'input' else 'output' end;
  -- A whole name is preferred to part of one, and then a port that is there to one that was.
  matches kj.ports[] := array(
    select p from kj.ports p
    where p.direction = find_port.direction and strpos(lower(p.name), lower(coalesce(wanted, ''))) > 0
      and p.node = coalesce(find_port.node, p.node)
    order by p.name = wanted desc, p.state in ('ready', 'failed') desc
    fetch first 1 row with ties
  );
  match kj.ports := matches[1];
begin
  if cardinality(matches) = 0 then
    raise 'no node% has had an %', coalesce(' named ' || to_json(node), ''),
      noun || coalesce(' like ' || to_json(wanted), '')
      using errcode = 'KJN07', hint = 'start one with `kj audio node`; `kj audio devices` lists their ports';
  elsif cardinality(matches) > 1 then
    raise '% %s fit: %', cardinality(matches), noun, (
      select string_agg(format('%s on %s', to_json(m.name), m.node), ', ' order by m.node, m.name)
      from unnest(matches) m
    ) using errcode = 'KJN08', hint = 'give more of its name with --port, or its node with --node';
  elsif only_ready and match.state not in ('ready', 'failed') then
    raise '% on % is not there: %', to_json(match.name), match.node, match.state
      using errcode = 'KJN09', hint = 'plug it in, and have `kj audio node` running on that machine';
  end if;
  return (
    select p from kernel.port p join kernel.node n on n.id = p.node_id
    where (n.name, p.direction, p.name) = (match.node, match.direction, match.name)
  );
end $$;

comment on function kernel.find_port is 'The one port whose name is or holds this text, on this node or on any.';
