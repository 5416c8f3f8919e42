create or replace function kj.panic(port text default null, node text default null)
returns setof kj.errands
language plpgsql security definer set search_path = ''
as $$
declare
  place kernel.port;
  target integer;
begin
  if port is not null then
    place := kernel.find_port('out', port, node, only_ready => true);
    return next kernel.add_errand(place.node_id, 'panic', place.name);
    return;
  end if;
  for target in
    select n.id from kernel.node n
    where n.alive_until > kernel.now() and n.name = coalesce(node, n.name) order by n.name
  loop
    return next kernel.add_errand(target, 'panic', null);
  end loop;
  if not found then
    raise 'no audio node% is up', coalesce(' named ' || to_json(node), '')
      using errcode = 'KJN15', hint = 'start one with `kj audio node` on the machine with the instrument';
  end if;
end $$;

comment on function kj.panic is 'End every note and clip: on one output, on one node, or everywhere. Tracks play on.';
