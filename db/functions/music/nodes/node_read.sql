create or replace function kj.node_read(session uuid, after jsonb default '{}', channels text[] default null)
returns jsonb
language plpgsql security definer set search_path = ''
as $$
declare
  reader integer := (kernel.require_node(session)).id;
  errands jsonb;
begin
  with taken as (
    update kernel.errand e set taken_at = kernel.now()
    where e.node_id = reader and e.taken_at is null
      and exists (select from kj.errands v where v.id = e.id and v.state = 'waiting')
    returning e.id, e.kind, e.port, e.seconds, extract(epoch from e.created_at) as at,
      array(select encode(message, 'hex') from unnest(e.messages) message) as messages
  )
  select coalesce(jsonb_agg(taken order by id), '[]') into errands from taken;
  return jsonb_build_object(
    'cues', (select coalesce(jsonb_agg(c), '[]') from kj.read_cues(after, channels) c),
    -- Every node's, since a player that is routed elsewhere is not played here.
    'routes', (select coalesce(jsonb_agg(r), '[]') from kj.routes r),
    'keys', (
      select coalesce(jsonb_object_agg(t.name, t.key), '{}') from kernel.track t
      where t.state <> 'deleted' and t.id in (select track_id from kernel.route)
    ),
    -- Enough for a take to be cut rightly while the kernel restarts.
    'phrases', (
      select coalesce(jsonb_object_agg(t.name, (
        select jsonb_agg(p order by p.phrase)
        from kernel.phrase_of(t, kj.beat_at(t.name)) n, kj.phrases(t.name, n - 2, n + 8) p
      )), '{}')
      from kernel.track t
      where t.state <> 'deleted' and t.id in (
        select r.track_id from kernel.route r join kernel.port p on p.id = r.port_id
        where (p.node_id, p.direction) = (reader, 'in')
      )
    ),
    'errands', errands
  );
end $$;

comment on function kj.node_read is
  'All that a node acts on: the cues as kj.read_cues gives them, the routes, the phrases about the playhead '
  'of each track that its inputs have joined, and its errands, each of them once.';
