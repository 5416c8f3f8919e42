create or replace function kj.settle_restored(keep_tokens boolean default false)
returns kj.restoration
language plpgsql security definer set search_path = ''
as $$
declare
  cause constant text := 'the kernel was restored from a backup';
  moment constant timestamptz := kernel.now();
  done kj.restoration;
  job kernel.job;
begin
  perform kernel.require_service();
  perform kernel.require_keyholder(null);
  perform from kernel.head order by context_id for no key update;
  -- The kernel that was backed up may still be running. Its processes are not this one's to end.
  update kernel.job set process = null;
  update kernel.background set ended_at = kernel.now() where ended_at is null;
  perform kernel.halt_evidence();
  -- Far past any fence that its workers may hold.
  update kernel.head set fence = fence + 1000000;

  select count(ask_id), count(*) into done.voided_asks, done.stopped_turns from kernel.turn where ended_at is null;
  -- Children before their parents, whose ends would stop them.
  perform kernel.disown_turn(t, cause) from kernel.turn t join kernel.context c on c.id = t.context_id
  where t.ended_at is null order by c.level desc, c.id desc;
  update kernel.assignment set owes_report = false where owes_report;
  done.stopped_tracks := kernel.halt_music(cause);
  perform kernel.halt_loops(cause), kernel.halt_tries(cause);
  perform kernel.halt_schedules(cause, keep_tokens);
  perform kernel.halt_notices(), kernel.halt_peers();
  delete from kernel.prompt_request;

  done.dropped_jobs := 0;
  for job in delete from kernel.job returning * loop
    done.dropped_jobs := done.dropped_jobs + 1;
    if job.kind = 'rc' then
      perform kernel.add_error(
        job.context_id, format('rc %s did not finish: %s', job.argument ->> 'step', cause),
        'run it with `kj context rebind` or `kj rc run`', jsonb_build_object('rc_failed', job.argument -> 'step')
      );
    end if;
  end loop;
  perform kernel.fail_summary(s.scribe_id, cause, 'try again') from kernel.summary s where s.state = 'pending';
  delete from kernel.worker;

  -- Someone may have logged out since, or used their link.
  delete from kernel.login_code;
  with gone as (delete from kernel.token where expires_at is not null returning id)
  select count(*) into done.ended_sessions from gone;
  -- Nothing here can say which tokens have been revoked since.
  update kernel.token set revoked_at = moment where revoked_at is null and keep_tokens is not true;
  done.live_tokens := (select count(*) from kernel.live_token);

  insert into kernel.operation (kind, character_id, created_at, detail)
  values ('restore', kernel.caller(), moment, to_jsonb(done));
  return done;
end $$;

comment on function kj.settle_restored is
  'End all that was under way, since it may have gone on after the backup, and revoke every token unless told to keep '
  'them. `kj db restore` calls this. After any other way of going back in time, call it before a worker starts.';
