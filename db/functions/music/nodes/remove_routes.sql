create or replace function kj.remove_routes(
  track text, player text default null, direction text default 'out', port text default null, node text default null
)
returns setof kj.routes
language plpgsql security definer set search_path = ''
as $$
declare
  t kernel.track := kernel.lock_track(track);
  who text := coalesce(player, case direction when 'in' then kernel.name_of(kernel.actor()) end);
  -- A port's whole name means that port alone, even if the player has no route to it.
  is_whole boolean := exists (
    select from kj.ports p
    where (p.name, p.direction, p.node) = (remove_routes.port, remove_routes.direction, coalesce(remove_routes.node, p.node))
  );
  removed kj.routes[] := array(
    select r from kj.routes r
    where r.track = t.name and r.player is not distinct from who and r.direction = remove_routes.direction
      and case when is_whole then r.port = remove_routes.port
        else strpos(lower(r.port), lower(coalesce(remove_routes.port, ''))) > 0 end
      and r.node = coalesce(remove_routes.node, r.node)
  );
begin
  if cardinality(removed) = 0 then
    raise '% has no such route on %', coalesce(to_json(who)::text, 'the whole track'), to_json(track)
      using errcode = 'KJN12', hint = '`kj audio routes` lists them';
  end if;
  delete from kernel.route r using kernel.port p, kernel.node n, unnest(removed) gone
  where r.track_id = t.id and r.player is not distinct from who and p.id = r.port_id and n.id = p.node_id
    and (n.name, p.direction, p.name) = (gone.node, gone.direction, gone.port);
  perform pg_notify('kj_cue', t.name);
  return query select * from unnest(removed);
end $$;

comment on function kj.remove_routes is
  'Remove a player''s routes, or those to a port or node. With no player: the whole track''s, or the caller''s input.';
