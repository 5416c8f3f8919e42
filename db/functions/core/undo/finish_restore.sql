create or replace function kj.finish_restore(
  restore bigint, changes jsonb, undone bigint[] default '{}', other_context text default null,
  prompt bigint default null, caveats text default null
)
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  taken kernel.checkpoint := (select k from kernel.checkpoint k where k.id = restore);
  other bigint := case when other_context is not null then kernel.find_context(other_context) end;
  asking kernel.turn;
  told text;
  which text;
begin
  perform kernel.lock_contexts(array[taken.context_id]);
  -- An apply that the model itself asks for is part of its turn's work.
  select t.* into asking from kernel.turn t join kernel.context c on c.id = t.context_id
  where taken.cause = 'apply' and c.id = taken.context_id and c.performer_id = kernel.actor()
    and t.ended_at is null and t.state = 'running';
  update kernel.checkpoint k
  set closed_at = kernel.now(), other_context_id = other, planned = null,
    turn_id = asking.id, prompt_id = asking.prompt_id,
    -- A version of its own, so that a fork from just before it does not count it as past.
    version = kernel.note_change(k.context_id, 'restored', jsonb_build_object('cause', k.cause) || coalesce((
      select jsonb_build_object('fork', c.uid, 'label', c.label, 'prompt', prompt)
      from kernel.context c where c.id = other and k.cause = 'rewind'
    ), '{}'))
  where k.id = restore and k.closed_at is null and k.cause <> 'call'
  returning * into taken;
  if not found then
    raise 'restore % is not under way', restore
      using errcode = 'KJR06', hint = 'another has taken its place; run it again';
  end if;
  perform kernel.add_changes(taken, changes);
  with marked as (
    update kernel.file_change f set undone_at = kernel.now(), undone_by = restore
    where f.id = any (undone) and f.undone_at is null
    returning f.checkpoint_id, f.path
  )
  -- Going back past an undo brings back what that undid, which can then be undone again.
  update kernel.file_change f set undone_at = null, undone_by = null
  from marked m
  where hashtextextended(f.path, 0) = hashtextextended(m.path, 0) and f.path = m.path
    and f.undone_by = m.checkpoint_id and f.id <> all (undone);

  -- The prompt is named by its place, since a quotation would outlive its redaction.
  which := kernel.tell_prompt(taken.context_id, coalesce(prompt, (
    select min(f.prompt_id) from kernel.path_changes f where f.id = any (undone)
  )));
  told := kernel.name_of(kernel.actor()) || case taken.cause
    when 'undo' then format(' undid the edits made for %s. ', which)
    when 'rewind' then
      format(' put the files back as they were before %s, so your work since is gone. ', which)
    when 'take_back' then ' took back the last undo or rewind. '
    else format(' applied the work of %s. ', (select c.label from kernel.context c where c.id = other))
  end || kernel.tell_changes(array[restore], 'That changed') || coalesce(' ' || caveats, '');
  perform kernel.add_block(c.id, kernel.actor(), 'system', 'notification', told)
  from kernel.context c where c.id = taken.context_id and c.state <> 'archived' and told is not null;
end $$;

comment on function kj.finish_restore is
  'Record what a restore changed and which changes that undid, and tell the model, with any `caveats` on what was '
  'not put back. Commit it once the files are written.';
