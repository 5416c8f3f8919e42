create or replace function kj.tasks(context text)
returns setof kj.task
language plpgsql stable security definer set search_path = ''
as $$
declare
  target bigint := kernel.find_context(context);
begin
  return query
  with recursive task as (
    -- Those that `set_tasks` has ranked come first.
    select b.*, coalesce(lpad(b.detail ->> 'rank', 3, '0'), '999') || b.position as place
    from kernel.describe_blocks(target, array(
      select r from kernel.revisions(target) r where r.detail ? 'task' and not r.detail @> '{"dropped": true}'
    )) b
  ), tree as (
    select t.id, array[t.place] as path from task t where not exists (select from task p where p.id = t.parent_id)
    union all
    select t.id, tree.path || t.place from tree join task t on t.parent_id = tree.id
  )
  select t.id, t.content, t.detail ->> 'task', t.parent_id, cardinality(tree.path) - 1, t.author, t.version
  from tree join task t using (id)
  order by tree.path;
end $$;

comment on function kj.tasks is 'A context''s tasks, each followed by its subtasks.';
