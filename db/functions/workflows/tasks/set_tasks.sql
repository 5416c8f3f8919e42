create or replace function kj.set_tasks(context text, titles text[], statuses text[] default '{}')
returns setof kj.task
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context);
  is_own boolean := (kernel.acting_context()).id = target;
  change record;
  known jsonb;
begin
  if cardinality(titles) > 100 or cardinality(statuses) > coalesce(cardinality(titles), 0) then
    raise 'a list holds up to 100 tasks, with at most one status for each'
      using errcode = 'KJ419', hint = 'list the larger steps';
  end if;
  perform kernel.require_title(title) from unnest(titles) title;

  for change in
    with wanted as (
      select w.title, kernel.task_status(coalesce(w.status, 'open')) as status, w.rank,
        row_number() over (partition by w.title order by w.rank) as nth
      from unnest(titles, statuses) with ordinality w (title, status, rank)
    ), present as (
      select t.id, t.title, t.status, (kernel.find_revision(target, t.id)).detail ->> 'rank' as rank,
        row_number() over (partition by t.title order by t.ordinality) as nth
      from kj.tasks(context) with ordinality t
      where not exists (select from kernel.loop_task k where k.loop_id = target and k.block_id = t.id)
    )
    select p.id, w.title, case
      when w.title is not null then jsonb_build_object('task', w.status, 'rank', w.rank)
      else jsonb_build_object('task', case p.status when 'done' then 'done' else 'cancelled' end, 'dropped', true)
    end as detail
    from wanted w full join present p using (title, nth)
    where (w.status, w.rank::text) is distinct from (p.status, p.rank)
    order by w.rank, p.id
  loop
    -- A model is not told of the very revision that it has made. It is told of any later one.
    known := jsonb_strip_nulls(
      jsonb_build_object('known_at', case when is_own then kernel.require_version(target, null) + 1 end)
    );
    if change.id is null then
      perform kernel.add_block(target, kernel.actor(), 'system', 'task', change.title, detail => change.detail || known);
    else
      perform kernel.revise_block(target, change.id, kernel.actor(), more_detail => change.detail || known);
    end if;
  end loop;
  return query select * from kj.tasks(context);
end $$;

comment on function kj.set_tasks is
  'Make these a context''s whole task list, in this order. A task is known by its title, and is open unless it has a '
  'status. One that is left out leaves the list, and is cancelled unless it was done. A loop''s tasks stay as they are.';
