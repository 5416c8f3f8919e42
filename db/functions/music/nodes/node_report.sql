create or replace function kj.node_report(session uuid, report jsonb)
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  node integer := (kernel.require_node(session)).id;
begin
  update kernel.node n
  set alive_until = kernel.now() + interval '6 seconds', synth = r.synth, is_realtime = r.is_realtime,
    round_trip_ms = r.round_trip_ms, dropped = r.dropped, warnings = r.warnings,
    has_ableton_link = coalesce(r.has_ableton_link, false)
  from jsonb_to_record(report)
    r (synth text, is_realtime boolean, round_trip_ms float8, dropped bigint, warnings text[], has_ableton_link boolean)
  where n.id = node;

  merge into kernel.port p
  using (
    select direction, name, r.wiring is not null as is_plugged, coalesce(r.wiring, '{}') as wiring, r.error
    from jsonb_to_recordset(report -> 'ports') r (direction text, name text, wiring text[], error text)
    full join (select k.direction, k.name::text from kernel.port k where k.node_id = node) known using (direction, name)
  ) seen on (p.node_id, p.direction, p.name) = (node, seen.direction, seen.name)
  when matched and (p.is_plugged, p.wiring, p.error) is distinct from (seen.is_plugged, seen.wiring, seen.error) then
    update set is_plugged = seen.is_plugged, wiring = seen.wiring, error = seen.error
  when not matched then
    insert (node_id, direction, name, is_plugged, wiring, error)
    values (node, seen.direction, seen.name, true, seen.wiring, seen.error);
end $$;

comment on function kj.node_report is
  'Record a node''s ports and health, and count it as up for six seconds. Ports that it leaves out are unplugged.';
