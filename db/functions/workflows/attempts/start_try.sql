create or replace function kj.start_try(
  label text, context text, prompt text, check_command text, models text[] default '{null,null,null}',
  money numeric default null, tokens bigint default null, stops_at_first boolean default false,
  protect text[] default '{}', before_block bigint default null, sandbox boolean default true,
  check_seconds integer default 600, environment jsonb default null, import_paths text[] default '{}',
  metric text default null, higher_is_better boolean default false
)
returns setof kj.attempts
language plpgsql security definer set search_path = ''
as $$
declare
  source kernel.context;
  board kernel.context;
  made kernel.try;
  at_version bigint;
begin
  -- The check runs unasked, so a model that could choose it could run anything.
  perform kernel.require_operator('start attempts'), kernel.require_prompt(prompt);
  select * into source from kernel.context c where c.id = (select kernel.find_context(context));
  if (check_command ~ '\S' and source.cwd is not null and check_seconds > 0) is not true then
    raise 'a try needs a context with a folder, a check, and a time limit above zero'
      using errcode = 'KJW20', hint = 'the check is a command that exits with 0 once the job is done, such as pytest';
  elsif (cardinality(models) between 1 and 16 and label ~ '^[A-Za-z0-9]{1,40}(-[A-Za-z0-9]{1,40})?$') is not true then
    raise 'a try makes 1 to 16 attempts, and has a label like try-1a2b'
      using errcode = 'KJW21', hint = 'there are -n attempts for each --model';
  elsif metric is not null and (metric = '' or stops_at_first) then
    raise 'ranking by a metric needs its name, and every attempt''s result'
      using errcode = 'KJW27', hint = 'name one that the check prints, and leave out --first';
  end if;

  -- Of two starts in one folder, the second sees the first.
  perform pg_advisory_xact_lock(hashtextextended('kaijutsu.try ' || source.cwd, 0));
  select t.* into made from kernel.try t
  where t.ended_at is null and (t.cwd, t.prompt, t.check_command) = (source.cwd, start_try.prompt, start_try.check_command)
    and (t.protect, t.before_block) is not distinct from (start_try.protect, start_try.before_block)
    and (t.metric, t.higher_is_better) is not distinct from (start_try.metric, start_try.higher_is_better is true)
    and array(select a.model from kernel.attempt a where a.try_id = t.context_id order by a.number)
      = array(select kernel.model_of_attempt(source, m) from unnest(models) with ordinality listed (m, n) order by n)
  limit 1;
  if not found then
    at_version := kernel.require_version(source.id, null);
    if before_block is not null then
      at_version := (kernel.find_prompt(source.id, before_block)).version;
    end if;
    -- Under the source, so that its budget counts the attempts too.
    select t.name, t.performer_id, label, source.id into board.type, board.performer_id, board.label, board.parent_id
    from kernel.find_type('default') t;
    board := kernel.insert_context(board);
    update kernel.context c set state = 'concluded', defers_setup = true where c.id = board.id;
    perform kj.set_budget(board.uid::text, tokens, money) where num_nonnulls(tokens, money) > 0;
    insert into kernel.try (
      context_id, source_id, starter_id, prompt, check_command, check_seconds, cwd, sandbox, protect, before_block,
      stops_at_first, created_at, metric, higher_is_better
    ) values (
      board.id, source.id, kernel.actor(), prompt, check_command, check_seconds, source.cwd, coalesce(sandbox, true),
      coalesce(protect, '{}'), before_block, coalesce(stops_at_first, false), kernel.now(), metric,
      higher_is_better is true
    ) returning * into made;
    for n in 1..cardinality(models) loop
      perform kernel.add_attempt(
        made, n, at_version, models[n], coalesce(environment, source.environment), coalesce(import_paths, '{}')
      );
    end loop;
    perform pg_notify('kj_work', 'chores');
  end if;
  return query select * from kj.attempts_of((select c.uid::text from kernel.context c where c.id = made.context_id));
end $$;

comment on function kj.start_try is
  'Fork a context and its files once for each of `models`, where null is its own, give each the prompt, and have the '
  'workers check and rank them. A try that is running in that folder with the same prompt, check and models is '
  'returned as it is. `import_paths` are the folders of the project that go first on each attempt''s PYTHONPATH. '
  'With a `metric`, which the check prints, that ranks them and no judge does.';
