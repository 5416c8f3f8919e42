create or replace function kernel.tell_owner(s kernel.schedule, sound text, words text, context bigint)
returns void
language sql
as $$
  select kernel.sound_notice(
    sound, jsonb_build_array(format('The schedule %s %s', kernel.in_words(s.name), words)), context, s.owner_id,
    is_personal => true
  )
  from kernel.listener l where l.character_id = s.owner_id
$$;

comment on function kernel.tell_owner is 'Send a notice about a schedule, if its owner has opted in to notices.';
