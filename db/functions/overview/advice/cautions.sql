create or replace function kernel.cautions(tool text, family text[], effects text[])
returns text[]
language sql immutable
as $$
  -- A pattern allows any flags, so a family is judged by all that it can do, and is suspect unless it is known here.
  select array_remove(array[
    case
      when program in ('kill', 'pkill', 'killall') then 'can end any process of yours'
      when 'destroy' = any (effects) then 'deletes'
      when program in ('cp', 'mv', 'ln', 'tee') then 'can overwrite any file of yours'
      when program = 'git' and family[2] not in ('add', 'commit', 'init', 'clone') then 'can delete or discard work'
      when program = 'kj' then 'holds for any flags, and some verbs delete or run code outside the sandbox'
      when tool in ('write', 'edit') then 'can overwrite that file'
    end,
    case
      when starts_with(tool, 'mcp__') then 'runs in a server outside the sandbox, with any input'
      when program = 'git' then 'can run arbitrary code outside the sandbox, through hooks, settings or flags'
      when program in ('chmod', 'chown', 'chgrp') then 'can change the permissions of any file of yours'
      when 'unknown' = any (effects) or family[1] <> program or (
        program not in ('mkdir', 'touch', 'cp', 'mv', 'ln', 'tee', 'kj') and 'destroy' <> all (effects)
      ) then 'can run arbitrary code outside the sandbox'
    end,
    case
      when tool = 'fetch' or (tool = 'shell' and program is null) then 'can send that host whatever the model has read'
      when program in ('mkdir', 'touch', 'rm', 'rmdir', 'unlink', 'shred', 'truncate') then 'holds on any path'
    end
  ], null)
  from (
    select case when tool = 'shell' and not (family[1] = 'connect' and cardinality(family) = 2)
      then split_part(family[1], '/', -1) end
  ) named (program)
$$;

comment on function kernel.cautions is
  'What a person should know before allowing a family in the policy, given the effects that its statements have had.';
