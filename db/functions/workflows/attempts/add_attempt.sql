create or replace function kernel.add_attempt(
  try kernel.try, number integer, at_version bigint, model text, environment jsonb, import_paths text[]
)
returns void
language plpgsql
as $$
declare
  label text := (select c.label || '-' || number from kernel.context c where c.id = try.context_id);
  folder text := try.cwd || '/.kj/worktrees/' || label;
  child kernel.context := kernel.branch(try.source_id, at_version, label, null, model, folder);
  player text := kernel.model_of_attempt(child, null);
  leader bigint := (select min(a.turn_id) from kernel.attempt a where a.try_id = try.context_id and a.model = player);
  turn bigint;
begin
  if cardinality(import_paths) > 0 then
    environment := environment || jsonb_build_object('PYTHONPATH', concat_ws(
      ':', (select string_agg(rtrim(folder || '/' || path, '/'), ':') from unnest(import_paths) path),
      environment ->> 'PYTHONPATH'
    ));
  end if;
  update kernel.context c set parent_id = try.context_id, sandbox = try.sandbox, awaits_folder = true
  where c.id = child.id;
  perform kj.set_environment(child.uid::text, environment), kj.set_planning(child.uid::text, false);
  perform kernel.tell_of_sandbox(child.id) where child.sandbox and not try.sandbox;

  -- The fork's rc names the folder, which would make each first request differ. It runs before the first tool call.
  delete from kernel.job j where j.context_id = child.id and j.argument ->> 'step' = 'fork';
  -- Set-up that the source had not finished reads the project, so it waits for the files.
  update kernel.job j set available_at = 'infinity' where j.context_id = child.id;
  perform kj.post_fact(child.uid::text, 'folder', format(
    'You now work in your own copy of %s. Your shell starts there, so use relative paths, and none in the original.',
    try.cwd
  ));
  perform kj.post_fact(child.uid::text, 'attempt', concat_ws(
    e'\n\n', 'Yours is one of several attempts at the next prompt, and nobody will answer a question. When you finish, '
    'the kernel runs this check in your copy:', try.check_command, kernel.tell_of_protection(try.protect),
    'Do not weaken the check. End with a short summary of what you changed and why.'
  ));
  update kernel.context c set works_alone = true where c.id = child.id;
  turn := kj.drive(child.uid::text, try.prompt);
  -- It is let go sooner when its leader's reply begins.
  update kernel.job j set available_at = kernel.now() + interval '10 seconds' where j.turn_id = turn and leader is not null;
  insert into kernel.attempt (context_id, try_id, number, turn_id, model, folder, leader_id)
  values (child.id, try.context_id, number, turn, player, folder, leader);
end $$;

comment on function kernel.add_attempt is
  'Fork and prompt one attempt, whose folder a worker is yet to fill. All of one model send the same first request.';
