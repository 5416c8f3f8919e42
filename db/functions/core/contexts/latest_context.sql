create or replace function kj.latest_context(cwd text)
returns setof kj.contexts
language sql stable security definer set search_path = ''
as $$
  select * from kj.contexts c
  where c.cwd = latest_context.cwd and c.state <> 'archived'
    and c.type not in (select t.name from kernel.context_type t where t.is_outside)
  order by (select k.level > 0 or kernel.schedule_over(k.id) is not null from kernel.context k where k.uid = c.id),
    c.state = 'concluded' and (c.turn_state is null or (
      select t.is_imported from kernel.context k join kernel.turn t on t.context_id = k.id
      where k.uid = c.id order by t.id desc limit 1
    )), c.turn_state is null and exists (
    select from kernel.context fork join kernel.context parent on parent.id = fork.parent_id
    where fork.uid = c.id and fork.forked_version > 0 and parent.cwd = fork.cwd and parent.state = 'open'
      and coalesce(fork.base_id, parent.id) = parent.id
      and not exists (
        select from kernel.checkpoint k
        where k.other_context_id = fork.id and k.cause = 'rewind' and not k.is_taken_back
      )
  ), c.active_at desc
  limit 1
$$;

comment on function kj.latest_context is
  'The context that work in a folder goes on in, if there is one. An outside agent''s is passed over, and another '
  'program''s conversation comes last until it is taken up. So does a fork that was never prompted, unless a '
  'rewind or a kept attempt made it, and so do a child that was given a job and a scheduled run.';
