create or replace function kernel.sound_notice(
  sound text, parts jsonb, context bigint, who integer, ask uuid default null, ended_loop bigint default null,
  is_personal boolean default false
)
returns bigint
language plpgsql
as $$
declare
  said text := (
    select string_agg(part #>> '{}', ' ') from jsonb_array_elements(parts) part where jsonb_typeof(part) = 'string'
  );
  notes jsonb := kernel.motif(sound);
  added bigint;
begin
  insert into kernel.notice (sound, text, context_id, character_id, ask_id, loop_id, created_at)
  values (sound, said, context, who, ask, ended_loop, kernel.now()) returning id into added;
  perform kernel.emit_cue(null, 'application/vnd.kaijutsu.notes+json', jsonb_build_object('notes', notes));
  perform kernel.emit_cue(
    null, 'application/vnd.kaijutsu.speech+json', jsonb_build_object('text', said, 'parts', '[0.8]' || parts)
  );
  insert into kernel.notice_post (notice_id, listener_id, service, due_at)
  select added, d.listener_id, d.service, kernel.now()
  from kernel.destinations d join kernel.character c on c.id = d.listener_id
  where c.retired_at is null and (c.id = who or not (is_personal or ask is not null or ended_loop is not null));
  return added;
end $$;

comment on function kernel.sound_notice is
  'Cue a sound and then words. The kernel''s own notice is posted to the person it calls, and any other to everyone.';
