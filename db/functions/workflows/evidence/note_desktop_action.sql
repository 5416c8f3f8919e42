create or replace function kj_worker.note_desktop_action(name text, action text, detail text, process jsonb)
returns bigint
language sql security definer set search_path = ''
as $$
  insert into kernel.desktop_action (evidence_id, performer_id, action, detail, process, created_at)
  values ((kj_worker.desktop(name)).id, kernel.actor(), action, detail, process, kernel.now())
  returning id
$$;

comment on function kj_worker.note_desktop_action is 'Add to the action log of one of the caller''s desktops.';
