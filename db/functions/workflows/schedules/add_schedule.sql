create or replace function kj.add_schedule(
  name text, cwd text, prompt text default null, cron text default null, every interval default null,
  at timestamptz default null, zone text default 'UTC', plan text default null, check_command text default null,
  attempts integer default 3, model text default null, sandbox boolean default null, own_files boolean default false,
  money numeric default null, tokens bigint default null, daily_money numeric default null,
  daily_tokens bigint default null, max_failures integer default 3, check_seconds integer default 600,
  protect text[] default '{}', environment jsonb default null, calendar jsonb default null
)
returns kj.schedules
language plpgsql security definer set search_path = ''
as $$
declare
  s kernel.schedule;
  board kernel.context;
  unpriced text;
begin
  s.owner_id := kernel.require_scheduler('add');
  if (name ~ '^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$') is not true then
    raise '% cannot name a schedule', coalesce(to_json(left(name, 80))::text, 'null')
      using errcode = 'KJW35', hint = 'use up to 40 letters, digits, "-" and "_", as in nightly-tests';
  elsif cwd is null or num_nonnulls(prompt, plan) <> 1 or check_command !~ '\S'
    or check_command is null and (plan is not null or protect <> '{}') then
    raise 'a schedule needs a folder, and either a prompt or a plan; a plan or protected files need a check'
      using errcode = 'KJW36', hint = 'give --prompt; --prompt and --check for a try; or --plan and --check for a loop';
  end if;
  perform kernel.require_prompt(prompt) where prompt is not null;
  perform kernel.find_model(model), kernel.require_between('the number of attempts', attempts, 1, 16),
    kernel.require_between('the number of failures', max_failures, 1, 1000),
    kernel.require_between('a check''s seconds', check_seconds, 1, 1e9);
  perform kernel.require_between('a budget', amount, 1e-6, 1e12)
  from unnest(array[money, tokens, daily_money, daily_tokens]) amount where amount is not null;
  select b.name || '/' || m.model into unpriced
  from kernel.find_model(add_schedule.model) own, kernel.resolve_model(own.backend_id, own.model, 'coder') m
  join kernel.backend b on b.id = m.backend_id
  where coalesce(money, daily_money) is not null and kernel.price(m.backend_id, m.model, 0, 0, 0, 0) is null;
  if found then
    raise 'the price of % is unknown, so every run would fail on a budget in dollars', unpriced using errcode = 'KJW41',
      hint = format('give the budget in tokens, or use `kj model set %s --input DOLLARS --output DOLLARS`', unpriced);
  end if;

  select name, cron, calendar, every, at, zone, kernel.now()
  into s.name, s.cron, s.calendar, s.every, s.starts_at, s.zone, s.created_at;
  perform kernel.require_timing(s);
  s.starts_at := coalesce(at, case
    when cron is not null then s.created_at
    else date_trunc('second', s.created_at) + make_interval(secs => extract(epoch from every))
  end);
  s.next_at := (kernel.due_times(
    s, case when num_nonnulls(cron, every) = 0 then at else greatest(s.starts_at, s.created_at) end, 1
  ))[1];
  s.kind := case when plan is not null then 'loop' when check_command is not null then 'try' else 'prompt' end;

  -- Of two adds with one name, the second sees the first.
  perform pg_advisory_xact_lock(hashtextextended('kaijutsu.schedule ' || name, 0));
  if exists (select from kernel.schedule k where k.name = s.name) then
    raise 'there is already a schedule %', to_json(name)
      using errcode = 'KJW37', hint = 'choose another name, or remove that one with `kj schedule remove`';
  end if;
  select t.name, t.performer_id, 'schedule-' || s.name, cwd, coalesce(sandbox, nullif(s.kind = 'try', false))
  into board.type, board.performer_id, board.label, board.cwd, board.sandbox from kernel.find_type('default') t;
  -- This holds a model to its own folder, sandbox and environment.
  board := kernel.insert_context(board);
  perform kj.set_environment(board.uid::text, environment)
  where environment is not null and (kernel.acting_context()).id is null;
  update kernel.context c set state = 'concluded', defers_setup = true, is_schedule = true, creator_id = s.owner_id
  where c.id = board.id returning * into board;

  insert into kernel.schedule (
    context_id, name, owner_id, cron, calendar, every, starts_at, zone, kind, prompt, plan, check_command, check_seconds,
    attempts, protect, cwd, model, sandbox, own_files, environment, money, tokens, daily_money, daily_tokens,
    max_failures, next_at, created_at
  ) values (
    board.id, name, s.owner_id, cron, calendar, every, s.starts_at, zone, s.kind, prompt, plan, check_command,
    check_seconds, attempts, coalesce(protect, '{}'), kernel.trust_key(cwd), model, board.sandbox,
    own_files is true and s.kind <> 'try', board.environment, money, tokens, daily_money, daily_tokens, max_failures,
    s.next_at, s.created_at
  );
  perform pg_notify('kj_work', 'schedules');
  return kj.schedule(name);
end $$;

comment on function kj.add_schedule is
  'Have the workers start a prompt in a folder by `cron`, `every` so often from `at`, once `at` a time, or only when '
  'asked. With a check it is a try, and with the path of a `plan` a loop. `calendar` is what `cron` names; leave it '
  'out, and a worker reads `cron` and fills in `next_times`, or pauses the schedule and says what is wrong.';
