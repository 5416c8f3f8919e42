create or replace function kernel.note_change(target bigint, what text, detail jsonb default '{}')
returns bigint
language sql
as $$ select kernel.record_event(target, 'context', jsonb_build_object('state', what) || detail) $$;

comment on function kernel.note_change is 'Put a change to a locked context itself on its feed. Returns its version.';
