create or replace function kj.expire_checkpoints(older_than interval)
returns bigint
language plpgsql security definer set search_path = ''
as $$
declare
  cutoff timestamptz := kernel.now() - older_than;
  expired bigint[];
  freed text[];
begin
  perform kernel.require_person('expire checkpoints');
  with due as (
    select k.id from kernel.checkpoint k
    where k.closed_at < cutoff and not k.is_expired and k.cause <> 'first'
      -- The edits that were recorded before checkpoints had a limit are kept for good.
      and not exists (
        select from kernel.file_change f
        where f.checkpoint_id = k.id and k.cause = 'tool' and f.after_mode is null
      )
    limit 1000 for no key update skip locked
  ), marked as (
    update kernel.checkpoint k set is_expired = true from due where k.id = due.id returning k.id
  )
  select array_agg(id) into expired from marked;
  if expired is null then
    return 0;
  end if;

  with gone as (
    delete from kernel.file_change f where f.checkpoint_id = any (expired) returning f.before_id, f.after_hash
  )
  select array(
    select after_hash from gone
    union
    select o.hash collate "default" from gone join kernel.object o on o.id = before_id
  )
  into freed;
  perform kernel.delete_unused(array(
    select o.id from kernel.object o
    where o.hash = any (freed) and o.content_type = 'application/x-checkpoint' and o.touched_at < cutoff
    for update skip locked
  ));
  return cardinality(expired);
end $$;

comment on function kj.expire_checkpoints is
  'Delete the changes of up to a thousand old checkpoints, and the files'' versions that only they needed. Returns how '
  'many expired.';
