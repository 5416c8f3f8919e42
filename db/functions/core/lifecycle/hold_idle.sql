create or replace function kj.hold_idle(context text)
returns kj.contexts
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context, even_archived => true);
  helper text;
begin
  perform kernel.require_idle(target);
  with recursive helping (id) as (
    select target
    union
    select t.context_id
    from helping h join kernel.assignment j on j.context_id = h.id and j.shares_folder
    join kernel.turn t on t.id = j.turn_id
  )
  select c.label into helper
  from helping join kernel.context c using (id) join kernel.turn t on t.context_id = c.id and t.ended_at is null limit 1;
  if found then
    raise 'its child % is still at work in the same folder', helper
      using errcode = 'KJD04', hint = format('see it out with `kj wait %s`, or use `kj interrupt %1$s`', helper);
  end if;
  return kernel.describe_context(target);
end $$;

comment on function kj.hold_idle is
  'Refuse a context that has a turn under way, or a child at work in its folder, and let no turn of its own start '
  'until this transaction ends. Call it before changing the context''s folder from outside.';
