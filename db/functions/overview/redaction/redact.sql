create or replace function kj.redact(secret text, reason text default null)
returns kj.redaction
language plpgsql security definer set search_path = '' set jit = off set lock_timeout = '10s'
as $$
declare
  done kj.redaction;
  blocks bigint[];
  reader bigint;
  r kernel.revision;
begin
  perform kernel.require_secret(secret);
  perform kernel.lock_contexts(array(select context_id from kernel.head));
  perform pg_advisory_xact_lock(hashtextextended('kaijutsu.index', 0));
  done := kernel.survey_secret(secret);

  -- A reply under way could repeat the secret, and an ask must never run other than as its reviewer saw it.
  perform kernel.end_turn(t, 'cancelled', ender => kernel.actor())
  from kernel.turn t where t.id = any (done.stopped_turns);
  insert into kernel.forgotten_rule
  select u.id, kernel.actor(), kernel.now() from kernel.rule u
  where kernel.holds_any(to_jsonb(u)::text, kernel.spellings(secret))
  on conflict do nothing;

  blocks := array(select distinct l.block_id from kernel.leaks(secret) l);
  perform kernel.drop_passages(held.block_id, held.body_id)
  from (select distinct v.block_id, v.body_id from kernel.revision v where v.block_id = any (blocks)) held;
  delete from kernel.question;
  delete from kernel.prompt_request p where p.reply is not null or strpos(p.arguments::text, secret) > 0;
  if blocks <> '{}' then
    alter table kernel.body disable trigger user;
    perform kernel.mask_fragments(l.block_id, l.content, secret) from kernel.leaks(secret) l;
    alter table kernel.body enable trigger user;
  end if;
  done.places := kernel.sweep(secret, masks => true);
  delete from kernel.model_copy c using kernel.object o
  where o.hash = c.hash and c.image_type is not null and o.id in (select kernel.leaky_objects(secret));
  -- Bytes are known by their hash, so they cannot be masked. Blanked, they fail their check and are never given out.
  update kernel.chunk c set data = decode(repeat('00', length(c.data)), 'hex')
  where c.object_id in (select kernel.leaky_objects(secret));

  insert into kernel.operation (kind, character_id, created_at, reason, detail)
  values (
    'redaction', kernel.actor(), kernel.now(), kernel.masked(reason, secret),
    to_jsonb(done) - 'id' || jsonb_build_object('blocks', blocks)
  )
  returning id into done.id;

  for reader in select c.id from kernel.context c where c.uid = any (done.contexts::uuid[]) order by c.id loop
    -- Workers cache conversations by id, so none is extended past this.
    perform kernel.close_conversation(reader);
    perform kernel.note_change(reader, 'redacted', jsonb_build_object('redaction', done.id));
    -- A follower holds the old text, and takes a replacement as it would any edit.
    for r in select * from kernel.revisions(reader) v where v.block_id = any (blocks) loop
      insert into kernel.revision values (
        reader, kernel.next_version(reader), r.block_id, r.body_id, r.born_version, kernel.now(), kernel.actor(),
        'replaced', r.status, 0, r.excluded, r.position, r.detail
      );
    end loop;
  end loop;
  return done;
end $$;

comment on function kj.redact is
  'As the default reviewer, put stars in place of a secret everywhere in the kernel, its history included. It cannot '
  'be undone. The live turns of contexts that could read it are cancelled.';
