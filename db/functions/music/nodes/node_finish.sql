create or replace function kj.node_finish(
  session uuid, errand bigint, midi_file bytea default null, error text default null, hint text default null
)
returns void
language sql security definer set search_path = ''
as $$
  update kernel.errand e
  set finished_at = kernel.now(), error = node_finish.error, hint = node_finish.hint,
    content_hash = case when e.kind = 'keep' and midi_file is not null
      then (kj.put_object(midi_file, 'audio/midi')).hash end
  where e.id = errand and e.node_id = (kernel.require_node(session)).id and e.finished_at is null
$$;

comment on function kj.node_finish is 'Say how an errand went. The file that a `keep` made goes to the content store.';
