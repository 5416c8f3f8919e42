create or replace function kj.start_loop(
  label text, tasks jsonb, check_command text, cwd text, plan text default null, max_passes integer default null,
  patience integer default 3, money numeric default null, tokens bigint default null, model text default null,
  type text default 'coder', sandbox boolean default null, commits boolean default false,
  check_seconds integer default 600, environment jsonb default '{}', afresh boolean default false,
  workspace text default null, rejoin boolean default false, originals jsonb default null,
  briefing text default null
)
returns kj.loops
language plpgsql security definer set search_path = ''
as $$
declare
  board kernel.context;
  earlier kernel.loop;
  task record;
  was_done boolean;
begin
  -- The check runs unasked, so a model that could choose it could run anything.
  perform kernel.require_operator('start a loop');
  if jsonb_typeof(tasks) is distinct from 'array' or jsonb_array_length(tasks) not between 1 and 1000
    or exists (select from jsonb_array_elements(tasks) t where coalesce(t ->> 'title', '') !~ '\S') then
    raise 'a loop needs 1 to 1,000 tasks, each with a title'
      using errcode = 'KJW02', hint = 'write them like [{"title": "Add a parser", "detail": "", "done": false}]';
  elsif (check_command ~ '\S' and cwd is not null and least(max_passes, patience, check_seconds) > 0) is not true then
    raise 'a loop needs a folder, a check, and limits above zero'
      using errcode = 'KJW03', hint = 'the check is a command that exits with 0 once a task is done, such as pytest';
  end if;

  -- Of two starts in one folder, the second sees the first.
  perform pg_advisory_xact_lock(hashtextextended('kaijutsu.loop ' || cwd, 0));
  select * into earlier from kernel.loop l where l.cwd = start_loop.cwd and l.plan = start_loop.plan and not afresh
  order by l.context_id desc limit 1;
  if rejoin and earlier.ended_at is null and earlier.check_command = start_loop.check_command then
    return kj.loop((select c.uid::text from kernel.context c where c.id = earlier.context_id));
  end if;

  select t.name, t.performer_id, label into board.type, board.performer_id, board.label
  from kernel.find_type('default') t;
  board := kernel.insert_context(board);
  perform kernel.enqueue_rc(board.id, 'create'), kj.set_environment(board.uid::text, environment);
  perform kj.set_budget(board.uid::text, tokens, money) where num_nonnulls(tokens, money) > 0;
  perform kj.use_workspace(board.uid::text, workspace) where workspace is not null;
  insert into kernel.loop values (
    board.id, kernel.actor(), plan, check_command, check_seconds, kernel.require_absolute(cwd), environment,
    kj.is_sandboxed(cwd, sandbox), commits, (kernel.find_type(type)).name, model, max_passes, patience,
    earlier.context_id, 'running', null, kernel.now()
  ) on conflict do nothing;
  if not found then
    raise 'the loop % is already working in that folder',
      (select to_json(v.label) from kj.loops v where v.cwd = start_loop.cwd and v.ended_at is null)
      using errcode = 'KJW04', hint = 'end it with `kj loop stop`, or use another checkout';
  end if;
  insert into kernel.originals select board.id, originals where originals <> 'null';
  update kernel.loop l set protects = array(select jsonb_array_elements_text(originals -> 'globs')),
    briefing = start_loop.briefing
  where l.context_id = board.id;

  for task in
    select n::integer, t ->> 'title' as title, coalesce(t ->> 'detail', '') as detail,
      t @> '{"done": true}' as is_ticked, row_number() over (partition by t ->> 'title' order by n) - 1 as namesakes
    from jsonb_array_elements(tasks) with ordinality listed (t, n) order by n
  loop
    -- A model may have ticked the plan, so the record of a task outweighs its tick.
    was_done := coalesce((
      select e.is_done and e.detail = task.detail from kernel.loop_task e
      where e.loop_id = earlier.context_id and e.title = task.title order by e.number offset task.namesakes limit 1
    ), task.is_ticked);
    insert into kernel.loop_task values (
      board.id, task.n,
      kernel.add_block(
        board.id, kernel.actor(), 'system', 'task', task.title,
        detail => jsonb_build_object('task', case when was_done then 'done' else 'open' end)
      ),
      task.title, task.detail, was_done
    );
  end loop;
  perform kernel.advance_loop(board.id);
  return kj.loop(board.uid::text);
end $$;

comment on function kj.start_loop is
  'Have the workers go through some tasks in a folder, each until `check_command` passes. Unless `afresh`, what the '
  'last loop on the same `plan` there finished stays done. A `workspace` keeps the passes and checks on its host. '
  'With `rejoin`, a loop that is running there on the same `plan` and check is returned as it is. A null '
  '`sandbox` is as the folder''s trust says. `originals` describes the stored files that are put back before each check. '
  'Every pass is told the `briefing`.';
