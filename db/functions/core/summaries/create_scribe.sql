create or replace function kernel.create_scribe(source bigint)
returns kernel.context
language plpgsql
as $$
declare
  scribe kernel.context := (select c from kernel.context c where c.id = source);
begin
  -- It has no folder, and so no tools.
  select 'summary-' || left(gen_random_uuid()::text, 13), t.name, t.performer_id, source, null, 0, null, null, null
  into scribe.label, scribe.type, scribe.performer_id, scribe.parent_id, scribe.base_id, scribe.base_version,
    scribe.cwd, scribe.window_prefix, scribe.window_last
  from kernel.find_type('scribe') t;
  select * into scribe.backend_id, scribe.model from kernel.helper_model('scribe', source);
  scribe.bindings := '{}';
  scribe := kernel.insert_context(scribe);
  perform kernel.enqueue_rc(scribe.id, 'create');
  return scribe;
end $$;

comment on function kernel.create_scribe is 'Make the context that is to write a summary of another.';
